package dev.deice.system.stack;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Stack;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ProbesIT extends StackTestBase {
  @Test
  @Tag("slow")
  void aWritersCommitSetsOffOneProbeAndMaintenanceSetsOffNone() {
    AgedTable table = deployment.table("db.committing");
    table.append(100);
    assertThat(deployment.announceCommit(table))
        .singleElement()
        .satisfies(
            probe ->
                assertThat(probe.output().get("tables").findValuesAsText("table"))
                    .containsExactly(table.name()));

    table.append(101);
    assertThat(deployment.announceCommit(table)).as("debounced").isEmpty();
    passTheDebounce(table);
    assertThat(deployment.announceCommit(table)).hasSize(1);

    deployment.run(table, "engine", "native").output();
    passTheDebounce(table);
    assertThat(deployment.announceCommit(table)).as("after expiry").isEmpty();
    table.load().rewriteManifests().clusterBy(file -> "all").commit();
    assertThat(deployment.announceCommit(table)).as("after a rewrite").isEmpty();
  }

  private static void passTheDebounce(AgedTable table) {
    String key = "triggers/" + table.name() + ".json";
    ObjectNode trigger = (ObjectNode) JsonTrees.parse(cloud.minio().get(Stack.STATE_BUCKET, key));
    cloud
        .minio()
        .put(Stack.STATE_BUCKET, key, JsonTrees.bytes(trigger.put("atMillis", 0)), Instant.now());
  }

  @Test
  void aTableThatKillsTheFunctionFailsAloneAndSilenceIsNoticed() {
    for (String name : List.of("a", "b", "c")) {
      AgedTable.create(cloud, "db.crash_" + name, 1, Duration.ofHours(1));
    }
    stack.run("{\"mode\": \"probe\", \"table\": \"db.crash_c\"}").output();
    stack.inbox().take();

    JsonNode output;
    try (var kill =
        cloud
            .proxy()
            .before(
                call -> call.touches("db/crash_b/"), () -> cloud.lambda().stop("SnapshotProbe"))) {
      output =
          stack
              .run(
                  "{\"mode\": \"probe\", \"table\": \"db.crash_*\", \"maintenanceDue\": \"PT0.001S\"}")
              .output();
    }

    assertThat(output.get("tables").findValuesAsText("status"))
        .containsExactly("ok", "failed", "ok");
    assertThat(output.at("/summary/health/overdue").asInt())
        .as("c was known before, and a too if the killed function had recorded it")
        .isBetween(1, 2);
    assertThat(stack.inbox().take())
        .singleElement()
        .extracting(news -> news.get("Message").asText())
        .asString()
        .contains("FUNCTION_FAILED on db.crash_b", "MAINTENANCE_OVERDUE on db.crash_c");
  }
}
