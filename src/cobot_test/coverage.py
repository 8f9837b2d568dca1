"""The public API for measuring how far tests cover the features and a network."""

from cobot_test.adequacy.deepknowledge import fit as fit_deepknowledge
from cobot_test.workflows.coverage import of_campaign, of_model

__all__ = ["fit_deepknowledge", "of_campaign", "of_model"]
