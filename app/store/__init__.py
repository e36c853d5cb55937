"""Model versions on disk, and the engines that run them."""
