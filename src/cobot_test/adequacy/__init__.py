"""Have we tested enough? Coverage of the features, the network and the behaviour."""
