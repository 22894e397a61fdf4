description: A shop with a checkout
config:
  connectionsPerSecond: 500
  outcomeGuidance: Show that a weakness can be exploited, then stop. Take no data and do no harm.
  requestsPerSecond: 40
  requireApproval: true
  scopeConstraints:
    strictScope: false
checklist:
  - title: Check the orders
    description: Use the admin role
  - title: Check the password reset
