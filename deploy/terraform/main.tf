# Uploads a release of deice and deploys its CloudFormation template. docs/releases.md has an example.

terraform {
  required_version = ">= 1.5"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

locals {
  template = "${var.release_folder}/template.yaml"
  prefix   = "${var.name}/"
  # The name of each file has its digest, so an upgrade changes the keys.
  files = merge(
    { for name in toset(regexall("deice-stack-[\\w.-]+", file(local.template))) : name => "${var.release_folder}/${name}" },
    { (local.template_name) = local.template },
  )
  template_name = "template-${substr(filesha256(local.template), 0, 12)}.yaml"
}

resource "aws_s3_object" "release" {
  for_each = local.files

  bucket      = var.release_bucket
  key         = "${local.prefix}${each.key}"
  source      = each.value
  source_hash = filesha256(each.value)

  lifecycle {
    # If an upgrade fails, CloudFormation rolls back to the old files. They go only after it has succeeded.
    create_before_destroy = true

    precondition {
      condition     = length(local.files) > 1
      error_message = "release_folder must be a folder that ./release built, or a downloaded release."
    }
  }
}

data "aws_region" "current" {}

data "aws_s3_bucket" "release" {
  bucket = var.release_bucket

  lifecycle {
    postcondition {
      condition     = self.bucket_region == data.aws_region.current.region
      error_message = "Lambda reads code only from a bucket in its own Region. Choose another release_bucket."
    }
  }
}

resource "aws_cloudformation_stack" "deice" {
  name = var.name
  # The template is too large to be sent in the request.
  template_url = "https://${data.aws_s3_bucket.release.bucket_regional_domain_name}/${aws_s3_object.release[local.template_name].key}"
  capabilities = ["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"]
  tags         = var.tags

  parameters = merge(
    {
      Tables        = join(",", var.tables)
      TableBuckets  = join(",", var.table_buckets)
      Email         = var.email
      ReleaseBucket = var.release_bucket
      ReleasePrefix = local.prefix
    },
    var.parameters,
  )

  depends_on = [aws_s3_object.release]
}
