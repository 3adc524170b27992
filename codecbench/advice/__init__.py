"""From measurements and a cluster profile to a codec for each stage. Pure functions."""
