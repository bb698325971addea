variable "release_folder" {
  description = "The local folder that holds the release: template.yaml and the files named deice-stack-*."
  type        = string
}

variable "release_bucket" {
  description = "An existing bucket in the stack's Region. The release is uploaded to a folder with the stack's name."
  type        = string
}

variable "tables" {
  description = "The tables that deice may change, as db.table. Use * as a wildcard in either part."
  type        = list(string)
}

variable "table_buckets" {
  description = "The S3 buckets that hold those tables."
  type        = list(string)
}

variable "email" {
  description = "The email address that receives notifications and alarms."
  type        = string
  default     = ""
}

variable "parameters" {
  description = "Any other parameters of the template, by their names in docs/stack.md."
  type        = map(string)
  default     = {}
}

variable "name" {
  description = "The name of the stack. Its functions, state machines and alarms are named after it."
  type        = string
  default     = "deice"

  validation {
    condition     = can(regex("^[A-Za-z][A-Za-z0-9-]{0,47}$", var.name))
    error_message = "The name must be a letter and up to 47 more letters, digits or hyphens."
  }
}

variable "tags" {
  description = "Tags for the stack and its resources."
  type        = map(string)
  default     = {}
}
