package dev.deice.system.stack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AwsCall;
import dev.deice.harness.Command;
import dev.deice.harness.Project;
import dev.deice.harness.Python;
import dev.deice.harness.Template;
import dev.deice.harness.Tools;
import dev.deice.system.stack.Roles.Grant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks of the template, the state machines and the packages that need no server. */
class TemplateIT {
  private static final long LAMBDA_UNZIPPED_BYTES = 250L * 1024 * 1024;

  @Test
  void cfnLintPasses() {
    // conda-forge's launcher for it is broken; its entry point works.
    Command.Result lint =
        Python.code("from cfnlint.runner import main; exit(main())", Project.file("template.yaml"))
            .run();

    assertThat(lint.status()).as(lint.out() + lint.err()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"fleet", "batch", "table"})
  void theStateMachineIsValid(String machine) {
    Command.Result validation =
        Tools.aslValidator("--json-path", Project.file("statemachine/" + machine + ".asl.json"))
            .run();

    assertThat(validation.status()).as(validation.out() + validation.err()).isZero();
  }

  @Test
  void thePythonOfTheTestsIsClean() {
    Command.Result lint = Tools.command("ruff", "check", "--no-cache", Project.file("tests")).run();

    assertThat(lint.status()).as(lint.out() + lint.err()).isZero();
  }

  @Test
  void byDefaultOnlyProbesAreScheduledAndRetentionIsTheTables() {
    Template template = Template.resolve(Map.of("Tables", "db.t", "TableBuckets", "lake"));

    JsonNode schedule = template.properties("FleetMachineSchedule");
    assertThat(schedule.at("/State").asText()).isEqualTo("DISABLED");
    assertThat(schedule.at("/Target/Input").asText()).isEqualTo("{\"scheduled\": true}");
    assertThat(schedule.at("/Target/RetryPolicy/MaximumRetryAttempts").asText()).isEqualTo("0");
    assertThat(template.properties("StartVacuum").findValue("DEICE_RETAIN").asText()).isEmpty();
    assertThat(template.properties("FleetMachineProbes").at("/State").asText())
        .isEqualTo("ENABLED");
    assertThat(template.properties("SnapshotProbe").findValue("DEICE_REPAIR").asText())
        .isEqualTo("false");
    assertThat(template.properties("CriticalAlarm").get("AlarmDescription").asText())
        .endsWith(" docs/runbook.md#critical_tables");
    assertThat(template.resources().has("CommitRule")).isFalse();
    assertThat(new Roles(template).grants()).noneMatch(grant -> grant.action().endsWith("Acl"));
    assertThat(template.resources().toString()).doesNotContainIgnoringCase("kms");
    assertThat(template.output("Notifications")).endsWith(":Notifications");

    JsonNode https = template.properties("StateBucketPolicy").at("/PolicyDocument/Statement/0");
    assertThat(https.get("Effect").asText()).isEqualTo("Deny");
    assertThat(https.at("/Condition/Bool/aws:SecureTransport").asText()).isEqualTo("false");
    assertThat(https.get("Resource"))
        .map(JsonNode::asText)
        .containsExactly("arn:aws:s3:::statebucket", "arn:aws:s3:::statebucket/*");

    // A new alarm has no data either, and acts only when its state changes.
    JsonNode silence = template.properties("ProbeSilenceAlarm");
    assertThat(silence.get("TreatMissingData").asText()).isEqualTo("missing");
    assertThat(silence.get("InsufficientDataActions")).isEqualTo(silence.get("AlarmActions"));
  }

  @Test
  void parametersNarrowTheRoles() {
    Template template =
        Template.resolve(
            Map.of(
                "Tables",
                "logs.requests,sales.*",
                "TableBuckets",
                "lake,sea",
                "TablePrefixes",
                "lake/logs/requests/, sea/sales/",
                "Workgroup",
                "shared",
                "ProbeExpression",
                "rate(6 hours)",
                "CatalogProperties",
                "{\"s3.acl\": \"bucket-owner-full-control\"}",
                "WorkgroupOutput",
                "results/team/",
                "KmsKeyArns",
                "arn:aws:kms:us-east-1:123456789012:key/one",
                "PermissionsBoundary",
                "arn:aws:iam::123456789012:policy/boundary"));
    Roles roles = new Roles(template);

    assertThat(roles.grants())
        .filteredOn(grant -> grant.action().contains("Delete"))
        .extracting(grant -> grant.function() + " " + grant.resource())
        .containsExactly(
            "StartVacuum arn:aws:s3:::lake/logs/requests/*",
            "StartVacuum arn:aws:s3:::sea/sales/*");
    assertThat(
            Stream.of(
                    "lake/logs/requests/metadata/1.json",
                    "lake/logs/requests/data/1.parquet",
                    "lake/logs/requests/data/deice-1-last-deletes.puffin",
                    "lake/logs/other/metadata/1.json",
                    "results/team/1.csv")
                .map(key -> roles.allow(new AwsCall("StartVacuum", "s3:PutObject", List.of(key)))))
        .containsExactly(true, false, true, false, true);
    assertThat(
            Stream.of("logs.requests", "logs.other", "sales.orders")
                .map(
                    name ->
                        roles.allow(new AwsCall("StartVacuum", "glue:UpdateTable", List.of(name)))))
        .containsExactly(true, false, true);
    assertThat(roles.grants())
        .filteredOn(grant -> grant.action().equals("kms:Decrypt"))
        .extracting(Grant::function)
        .containsExactlyInAnyOrder(
            "SnapshotProbe", "StartVacuum", "RewriteGroups", "PublishMetrics");
    assertThat(roles.grants())
        .filteredOn(grant -> grant.action().equals("s3:PutObjectAcl"))
        .extracting(Grant::function)
        .containsOnly("StartVacuum", "RewriteGroups");
    assertThat(template.all("AWS::Athena::WorkGroup")).isEmpty();
    assertThat(template.all("AWS::IAM::Role").values())
        .hasSize(12)
        .allMatch(role -> role.path("PermissionsBoundary").asText().endsWith("policy/boundary"));
  }

  @ParameterizedTest
  @CsvSource({
    "ProbeExpression, rate(6",
    "ScheduleExpression, cron(0",
    "CatalogProperties, {",
    "Retain, 14",
    "Steps, 'expire,'",
    "TablePrefixes, 'lake/logs/,'"
  })
  void aValueThatSamHasCutIsRefused(String parameter, String rest) {
    assertThatThrownBy(
            () ->
                Template.resolve(Map.of("Tables", "db.t", "TableBuckets", "lake", parameter, rest)))
        .hasMessageFindingMatch(parameter + " (does not allow|has an empty item)");
  }

  @ParameterizedTest
  @CsvSource({
    "worker, .*(cloudwatch|sns-).*",
    "tables, .*(parquet|hadoop|orc-).*",
    "light, .*(parquet|hadoop|iceberg-core|avro|glue).*"
  })
  void aPackageFitsLambdaAndCarriesOnlyWhatItNeeds(String name, String unwanted)
      throws IOException {
    Path file = Project.file("functions/handlers/target/deice-" + name + ".zip");
    try (ZipFile zip = new ZipFile(file.toFile())) {
      assertThat(zip.stream().mapToLong(ZipEntry::getSize).sum())
          .isLessThan(LAMBDA_UNZIPPED_BYTES * 2 / 3);
      assertThat(zip.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName))
          .anyMatch(entry -> entry.startsWith("lib/deice-handlers"))
          .allMatch(entry -> entry.matches("lib/[^/]+\\.jar"))
          .noneMatch(entry -> entry.matches(unwanted));
    }
  }
}
