"""The public API for measuring how far tests cover the features and a network."""

from cobot_test.adequacy.coverage import of_campaign, of_model
from cobot_test.adequacy.deepknowledge import fit as fit_deepknowledge

__all__ = ["fit_deepknowledge", "of_campaign", "of_model"]
