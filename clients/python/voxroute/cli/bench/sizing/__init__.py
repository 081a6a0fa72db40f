"""`--calls`: from what a run measured to the values of the Helm chart."""
