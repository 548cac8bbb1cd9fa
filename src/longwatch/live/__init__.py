"""Following cameras as they record: the stages of `scan` and `detect`, on the last few seconds."""
