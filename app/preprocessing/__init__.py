"""The only code that turns an image or a series into a tensor, for serving and training alike."""
