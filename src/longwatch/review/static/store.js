// What the server last said of the whole run.

export const store = { state: null };

export const namedClasses = () => store.state.classes.filter((one) => one.named);

export const isNamed = (label) => Boolean(label) && store.state.classes.find((one) => one.label === label)?.named !== false;

/** Grey suits plain motion on the page, but is lost on a picture. */
export const boxColourOf = (label) => (isNamed(label) ? colourOf(label) : "#ffd54a");

export const colourOf = (label) => store.state.classes.find((one) => one.label === label)?.colour ?? "#ffd54a";
