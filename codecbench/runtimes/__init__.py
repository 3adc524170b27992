"""What runs a job: the local engine, real Hadoop and real Spark."""
