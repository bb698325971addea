// An example. Change the tables and the bucket, or copy deice.ts into an app of your own.
import { App, CfnOutput, Stack } from "aws-cdk-lib";
import { Topic } from "aws-cdk-lib/aws-sns";
import { Deice } from "./deice.ts";

const app = new App();
const stack = new Stack(app, "lake");
const alerts = new Topic(stack, "Alerts");

const deice = new Deice(stack, "deice", {
  releaseFolder: app.node.getContext("releaseFolder"),
  tables: ["logs.*"],
  tableBuckets: ["my-lake"],
  parameters: { Engine: "native", NotificationTopicArn: alerts.topicArn },
});

for (const name of ["StateMachine", "StartVacuumRoleArn"]) {
  new CfnOutput(stack, name, { value: deice.output(name) });
}
