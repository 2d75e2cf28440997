"""Moving, drawing and walking: each written once, against a link to the control loop."""
