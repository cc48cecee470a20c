"""Interventions against an epidemic: on a model of our own, or on a predictor that is fitted to a history."""
