"""What is worked out from a model: legs, tips, home pose and gains."""
