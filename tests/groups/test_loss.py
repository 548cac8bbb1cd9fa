import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from longwatch import LatentSettings, fit_latent


def test_training_ends_at_the_least_cross_entropy():
    """The classes are beyond a linear model, so another loss would end elsewhere. This one has a single minimum."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((60, 2))
    classes = (features[:, 0] > 0) + (abs(features[:, 1] - 0.5) > 1).astype(int)

    def probabilities(weights):
        return softmax(features @ weights[:6].reshape(2, 3) + weights[6:], axis=1)

    best = minimize(lambda weights: -(np.eye(3)[classes] * np.log(probabilities(weights))).sum(), np.zeros(9))
    settings = LatentSettings(model="person", learning_rate=0.2, weight_decay=0, epochs=400, patience=None)
    people = list(features[:, None])
    learnt = fit_latent(people, features, classes, settings=settings).predict(people, features)
    np.testing.assert_allclose(learnt.probabilities, probabilities(best.x), atol=0.01)
