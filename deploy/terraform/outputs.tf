output "outputs" {
  description = "The stack's outputs, by their names in docs/stack.md, such as StateMachine and StartVacuumRoleArn."
  value       = aws_cloudformation_stack.deice.outputs
}
