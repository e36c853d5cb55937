"""The Maitre inference service."""
