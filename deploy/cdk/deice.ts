import { readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { AssetStaging, CfnStack, FileAssetPackaging, Stack, Token } from "aws-cdk-lib";
import { Asset } from "aws-cdk-lib/aws-s3-assets";
import { Construct } from "constructs";

/** Functions are named after the stack, and Lambda limits their names. */
const LONGEST_STACK_NAME = 48;

export interface DeiceProps {
  /** The local folder that holds the release: `template.yaml` and the files named `deice-stack-*`. */
  readonly releaseFolder: string;
  /** The tables that deice may change, as `db.table`. Use `*` as a wildcard in either part. */
  readonly tables: readonly string[];
  /** The S3 buckets that hold those tables. */
  readonly tableBuckets: readonly string[];
  /** The email address that receives notifications and alarms. */
  readonly email?: string;
  /** Any other parameters of the template, by their names in docs/stack.md. */
  readonly parameters?: Readonly<Record<string, string>>;
}

/** Deploys the template of a deice release, unchanged, as a nested stack. */
export class Deice extends Construct {
  private readonly stack: CfnStack;

  constructor(scope: Construct, id: string, props: DeiceProps) {
    super(scope, id);
    const parent = Stack.of(this).stackName;
    // CloudFormation names a nested stack after its parent and its logical id, and adds up to 13 characters.
    const name = `${parent}-${id}-${"X".repeat(13)}`;
    if (!Token.isUnresolved(parent) && name.length > LONGEST_STACK_NAME) {
      throw new Error(`${name} is over ${LONGEST_STACK_NAME} characters long. Shorten the stack's name or the id.`);
    }

    const template = join(props.releaseFolder, "template.yaml");
    const files = new Set(readFileSync(template, "utf8").match(/deice-stack-[\w.-]+/g));
    const [location] = [...files].map((file) => this.upload(props.releaseFolder, file));
    if (location === undefined) {
      throw new Error(`${props.releaseFolder} is not a release. Build one with ./release, or download one.`);
    }

    this.stack = new CfnStack(this, "Stack", {
      templateUrl: new Asset(this, "Template", { path: template }).httpUrl,
      parameters: {
        Tables: props.tables.join(","),
        TableBuckets: props.tableBuckets.join(","),
        Email: props.email ?? "",
        ReleaseBucket: location.bucket,
        ReleasePrefix: location.prefix,
        ...props.parameters,
      },
    });
    this.stack.overrideLogicalId(id);
  }

  /** An output of the stack, by its name in docs/stack.md, such as `StartVacuumRoleArn`. */
  output(name: string): string {
    return this.stack.getAtt(`Outputs.${name}`).toString();
  }

  /** Adds a file to the CDK's assets under its own name, which the template expects and which has its digest. */
  private upload(folder: string, file: string): { bucket: string; prefix: string } {
    const stack = Stack.of(this);
    const staged = new AssetStaging(this, file, { sourcePath: join(folder, file) });
    const { bucketName, objectKey } = stack.synthesizer.addFileAsset({
      fileName: staged.relativeStagedPath(stack),
      packaging: FileAssetPackaging.FILE,
      sourceHash: parse(file).name,
    });
    return { bucket: bucketName, prefix: objectKey.slice(0, -file.length) };
  }
}
