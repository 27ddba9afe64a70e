"""A model is a front end, a scorer and the lower levels that go with them."""
