"""One module for each product, and for each peer a .txt file of pinned requirements."""
