"""The steps of `tune`: sample, run the job, measure, and verify."""
