"""What an EKS cluster needs, as typed tables and pure functions. Components build from it and checks prove it."""
