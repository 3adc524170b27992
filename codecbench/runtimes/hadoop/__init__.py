"""Real Hadoop: a warm JVM that runs jobs and codecs, and the history of past jobs."""
