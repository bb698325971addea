package dev.deice.system.stack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.Template;
import dev.deice.system.stack.Roles.Grant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A stack that is given a team's own topic and key. */
class OwnTopicAndKeyIT {
  private static final String TOPIC = "arn:aws:sns:us-east-1:123456789012:team";
  private static final String KEY = "arn:aws:kms:us-east-1:123456789012:key/team";

  private static Template resolve(String parameter, String value) {
    return Template.resolve(
        Map.of(
            "Tables",
            "db.t",
            "TableBuckets",
            "lake",
            "ProbeOnCommit",
            "true",
            "Email",
            "a@example.org",
            parameter,
            value));
  }

  @Test
  void theTopicReplacesTheStacksOwnEverywhere() {
    Template template = resolve("NotificationTopicArn", TOPIC);

    assertThat(template.all("AWS::SNS::Topic")).isEmpty();
    assertThat(template.resources().toString()).doesNotContain(":Notifications");
    assertThat(template.all("AWS::CloudWatch::Alarm").values())
        .hasSize(5)
        .allMatch(alarm -> alarm.at("/AlarmActions/0").asText().equals(TOPIC));
    assertThat(template.output("Notifications")).isEqualTo(TOPIC);
  }

  @Test
  void theKeyEncryptsEachStoreAndEachFunctionMayUseIt() {
    Template template = resolve("StackKmsKeyArn", KEY);

    Map.of(
            "AWS::S3::Bucket", "KMSMasterKeyID",
            "AWS::Logs::LogGroup", "KmsKeyId",
            "AWS::SNS::Topic", "KmsMasterKeyId",
            "AWS::SQS::Queue", "KmsMasterKeyId",
            "AWS::Lambda::Function", "KmsKeyArn")
        .forEach(
            (type, property) ->
                assertThat(template.all(type).values())
                    .as(type)
                    .isNotEmpty()
                    .allMatch(store -> store.findPath(property).asText().equals(KEY)));
    assertThat(template.properties("AthenaWorkgroup").toString()).doesNotContain(KEY);
    List<Grant> grants = new Roles(template).grants();
    template
        .all("AWS::Lambda::Function")
        .forEach(
            (function, properties) -> {
              assertThat(grants)
                  .filteredOn(
                      grant -> grant.function().equals(function) && grant.resource().equals(KEY))
                  .extracting(Grant::action)
                  .containsExactly("kms:Decrypt", "kms:GenerateDataKey");
              assertThat(template.output(function + "RoleArn"))
                  .isEqualTo(properties.get("Role").asText());
            });
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "NotificationTopicArn, arn:aws:sns:us-east-1:123456789012:team.fifo",
    "NotificationTopicArn, team",
    "StackKmsKeyArn, arn:aws:kms:us-east-1:123456789012:alias/team"
  })
  void aValueThatAwsCouldNotUseIsRefused(String parameter, String value) {
    assertThatThrownBy(() -> resolve(parameter, value))
        .hasMessageContaining(parameter + " does not allow");
  }

  @Tag("slow")
  @Test
  void aFindingReachesTheTopic() {
    try (var deployment =
        new Deployment(Map.of("NotificationTopicArn", TOPIC, "StackKmsKeyArn", KEY))) {
      deployment
          .run(deployment.table("db.watched"), "mode", "probe", "snapshotsWarning", "1")
          .output();

      List<JsonNode> notices = deployment.stack.inbox().take();
      assertThat(notices).hasSize(1);
      assertThat(notices.get(0).get("TopicArn").asText()).isEqualTo(TOPIC);
      assertThat(notices.get(0).get("Message").asText()).contains("db.watched");
    }
  }
}
