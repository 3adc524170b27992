"""The local engine, wired to our datasets, codecs and Hadoop's settings."""
