package dev.deice.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.Account;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Moto;
import dev.deice.harness.Project;
import dev.deice.harness.Template;
import dev.deice.harness.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example in {@code deploy/cdk}, as far as it goes without an account. */
@Tag("slow")
class CdkIT {
  @TempDir static Path app;
  @TempDir Path scratch;

  private static Command npm(Object... arguments) {
    return Tools.command("npm", arguments)
        .in(app)
        .environment(
            Map.of(
                "npm_config_update_notifier", "false",
                "CDK_HOME", app.resolve("home").toString(),
                "CDK_DISABLE_CLI_TELEMETRY", "true",
                "CDK_DISABLE_VERSION_CHECK", "true"));
  }

  @BeforeAll
  static void install() {
    Command.of("sh", "-c", "cp *.ts *.json \"$0\"", app)
        .in(Project.file("deploy/cdk"))
        .run()
        .orThrow();
    npm("ci", "--ignore-scripts", "--no-audit", "--no-fund").run().orThrow();
  }

  private Command.Result synthesise(Path release) {
    try (Moto moto = Moto.start()) {
      return npm("exec", "--no", "--", "cdk", "synth", "--quiet", "--no-notices", "--no-lookups")
          .arguments("--no-version-reporting", "--no-ec2creds", "--output", scratch.resolve("out"))
          .arguments("--context", "releaseFolder=" + release)
          .environment(Account.environment(moto.endpoint(), moto.endpoint()))
          .run();
    }
  }

  private JsonNode synthesised(String file) throws IOException {
    return JsonTrees.parse(Files.readString(scratch.resolve("out").resolve(file)));
  }

  @Test
  void theTypesAndTheLinterPass() {
    Command.Result check = npm("run", "check").run();
    assertThat(check.status()).as(check.out() + check.err()).isZero();
  }

  @Test
  void theAppUploadsTheReleaseAndNestsItsTemplate() throws IOException {
    Path release = Releases.small(scratch, "code");
    synthesise(release).orThrow();

    JsonNode parent = synthesised("lake.template.json");
    JsonNode nested = parent.at("/Resources/deice/Properties");
    Map<String, String> parameters = new HashMap<>();
    nested.get("Parameters").forEachEntry((name, value) -> parameters.put(name, text(value)));
    Template template = Releases.resolve(release, parameters);

    Map<String, Path> uploads = new HashMap<>();
    for (JsonNode asset : synthesised("lake.assets.json").get("files")) {
      String bucket = inAccount(asset.findValue("bucketName").asText());
      uploads.put(
          bucket + "/" + asset.findValue("objectKey").asText(),
          scratch.resolve("out").resolve(asset.at("/source/path").asText()));
    }
    for (String location : Releases.locations(template)) {
      assertThat(uploads.get(location))
          .as(location)
          .hasSameBinaryContentAs(release.resolve(location.replaceAll(".*/", "")));
    }
    assertThat(uploads.get(text(nested.get("TemplateURL")).replaceAll("https://[^/]+/", "")))
        .hasSameBinaryContentAs(release.resolve("template.yaml"));
    assertThat(template.output("Notifications")).contains(":Alerts");
    assertThat(parent.get("Outputs").findValues("Fn::GetAtt"))
        .map(attribute -> attribute.get(1).asText().replace("Outputs.", ""))
        .isNotEmpty()
        .allMatch(template.outputs()::has);
  }

  @Test
  void aCheckoutIsNotTakenForARelease() {
    Command.Result result = synthesise(Project.root());

    assertThat(result.status()).isNotZero();
    assertThat(result.err()).contains("is not a release");
  }

  /** Evaluates the two functions that the example's values use. Its only Ref is to a topic. */
  private static String text(JsonNode value) {
    if (value.has("Ref")) {
      return inAccount("arn:aws:sns:${AWS::Region}:${AWS::AccountId}:") + value.get("Ref").asText();
    }
    return value.isTextual() ? value.asText() : inAccount(value.required("Fn::Sub").asText());
  }

  private static String inAccount(String text) {
    return text.replace("${AWS::Region}", Account.REGION).replace("${AWS::AccountId}", Account.ID);
  }
}
