defaultPlan: small
