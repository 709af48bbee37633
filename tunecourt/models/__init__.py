"""Engines, their spaces and priors, the objective and the Ranker."""
