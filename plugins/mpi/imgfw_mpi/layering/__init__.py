"""Making planes, and new pictures of them."""
