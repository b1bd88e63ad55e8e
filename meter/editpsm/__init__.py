"""EditPSM: rates a password by the probability that it is an edit of a popular one."""
