"""Model lint and acceptance tests."""
