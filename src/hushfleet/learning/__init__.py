"""Policies and the learners that make them. Acting needs only numpy; learning needs torch."""
