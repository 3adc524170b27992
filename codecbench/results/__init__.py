"""What the layers above hand to each other, and the result file that stores it."""
