package dev.deice.harness;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.services.sfn.SfnClient;

/**
 * {@code template.yaml}, deployed on a {@link AwsStandIns}: the real ASL in moto, and the packaged
 * functions with the template's handlers and environments. Everything is named by its logical id,
 * and the proxy records each function's calls under that name. Schedules and rules do not fire.
 */
public final class Stack implements AutoCloseable {
  public static final String STATE_BUCKET = "statebucket";

  private static final String MACHINES =
      "arn:aws:states:" + Account.REGION + ":" + Account.ID + ":stateMachine:";
  private static final Pattern REPORT =
      Pattern.compile("s3://" + STATE_BUCKET + "/((reports|probes)/\\S+)");

  private final AwsStandIns cloud;
  private final Template template;
  private final SfnClient sfn;
  private final TopicSubscriber inbox;

  private Stack(AwsStandIns cloud, Template template) {
    this.cloud = cloud;
    this.template = template;
    sfn = Account.client(SfnClient.builder(), cloud.moto().endpoint()).build();
    String topic = template.output("Notifications").replaceAll(".*:", "");
    inbox = new TopicSubscriber(cloud.moto().endpoint(), topic);
  }

  /** Needs the zips of {@code ./mvnw package}. A cloud takes one stack. */
  public static Stack deploy(AwsStandIns cloud, Map<String, String> parameters) {
    Stack stack = new Stack(cloud, Template.resolve(parameters));
    if (cloud.minio().s3().listBuckets().buckets().stream()
        .noneMatch(bucket -> bucket.name().equals(STATE_BUCKET))) {
      cloud.minio().createBucket(STATE_BUCKET);
    }
    stack.template.all("AWS::Athena::WorkGroup").forEach(stack::createWorkgroup);
    stack.template.all("AWS::StepFunctions::StateMachine").forEach(stack::createMachine);
    stack.functions().forEach(function -> stack.redeploy(function, Map.of()));
    return stack;
  }

  private void createWorkgroup(String name, JsonNode properties) {
    cloud.athena().createWorkgroup(name, properties.findValue("OutputLocation").asText());
  }

  private void createMachine(String name, JsonNode properties) {
    JsonNode values = properties.path("DefinitionSubstitutions");
    try {
      String definition =
          Pattern.compile("\\$\\{(\\w+)}")
              .matcher(
                  Files.readString(
                      Project.file(properties.at("/DefinitionS3Location/Key").asText())))
              .replaceAll(placeholder -> values.required(placeholder.group(1)).asText());
      sfn.createStateMachine(
          request ->
              request
                  .name(name)
                  .definition(definition)
                  .roleArn(properties.get("RoleArn").asText()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replaces a function with one that has these variables besides the template's. */
  public void redeploy(String function, Map<String, String> variables) {
    JsonNode properties = template.properties(function);
    Map<String, String> environment = new HashMap<>(cloud.environment(function));
    properties
        .at("/Environment/Variables")
        .forEachEntry((name, value) -> environment.put(name, value.asText()));
    environment.putAll(variables);
    cloud
        .lambda()
        .deploy(
            new LambdaHost.Function(
                function,
                Project.file(properties.at("/Code/S3Key").asText()),
                properties.get("Handler").asText(),
                properties.get("MemorySize").asInt(),
                Duration.ofSeconds(properties.get("Timeout").asInt()),
                environment));
  }

  public Template template() {
    return template;
  }

  /** Subscribed to the stack's topic. */
  public TopicSubscriber inbox() {
    return inbox;
  }

  public Execution execution(String arn) {
    return new Execution(sfn, arn);
  }

  public List<String> functions() {
    return List.copyOf(template.all("AWS::Lambda::Function").keySet());
  }

  /** Runs the machine that people start, to its end. */
  public Execution run(String input) {
    return start("FleetMachine", input).await();
  }

  public Execution start(String machine, String input) {
    String arn =
        sfn.startExecution(
                request ->
                    request
                        .stateMachineArn(MACHINES + machine)
                        .name(UUID.randomUUID().toString())
                        .input(input))
            .executionArn();
    return new Execution(sfn, arn);
  }

  /** The executions that one has started so far, and waits for. */
  public List<Execution> children(Execution fleet) {
    return fleet.history().stream()
        .filter(event -> event.taskSubmittedEventDetails() != null)
        .map(event -> JsonTrees.parse(event.taskSubmittedEventDetails().output()))
        .map(output -> new Execution(sfn, output.required("ExecutionArn").asText()))
        .toList();
  }

  /** The full report, from where an ended execution's output or cause says that it is. */
  public JsonNode storedReport(Execution execution) {
    String text =
        execution.status().equals("SUCCEEDED")
            ? execution.output().path("reportLocation").asText()
            : execution.cause();
    Matcher location = REPORT.matcher(text);
    if (!location.find()) {
      throw new IllegalStateException("No report is named in " + execution.error() + ": " + text);
    }
    return JsonTrees.parse(cloud.minio().get(STATE_BUCKET, location.group(1)));
  }

  @Override
  public void close() {
    sfn.close();
    inbox.close();
  }
}
