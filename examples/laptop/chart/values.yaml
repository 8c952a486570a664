defaultPlan: free
