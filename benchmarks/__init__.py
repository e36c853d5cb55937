"""Measurements of Maitre beside other servers and models."""
