"""Amazon EKS. Everything settles at once, so that no waiter sleeps."""
