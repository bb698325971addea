package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.cli.demo.DemoTable;
import dev.deice.core.runtime.ProgressListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A lake of a healthy table, a bloated one and a damaged one, in that order by name. */
class OverviewTest {
  @TempDir Path folder;
  private Path lost;

  @BeforeEach
  void writeLake() throws IOException, SQLException {
    folder = folder.toRealPath();
    Path bloated = table("b_bloated").resolve("metadata/left-over.avro");
    Files.write(bloated, new byte[20_000_000]);
    Files.setLastModifiedTime(bloated, FileTime.from(Instant.now().minus(Duration.ofDays(9))));
    table("a_fine");
    try (Stream<Path> data = Files.list(table("c_lost").resolve("data"))) {
      // A run reads only some manifests, so it may miss the loss of a newer file.
      lost = data.min(Comparator.comparingLong(file -> file.toFile().lastModified())).orElseThrow();
    }
    Files.delete(lost);
  }

  /** Each demo table comes with a catalog, whose one entry is copied to the lake's. */
  private Path table(String name) throws IOException, SQLException {
    Path own = Files.createDirectory(folder.resolve(name));
    try (var table = DemoTable.write(own, 4, Instant.now(), ProgressListener.SILENT);
        var lake = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("lake.db"));
        var sql = lake.createStatement()) {
      sql.execute("ATTACH '%s' AS own".formatted(own.resolve("catalog.db")));
      sql.execute("UPDATE own.iceberg_tables SET table_name = '%s'".formatted(name));
      sql.execute(
          "CREATE TABLE IF NOT EXISTS main.iceberg_tables AS SELECT * FROM own.iceberg_tables LIMIT 0");
      sql.execute("INSERT INTO main.iceberg_tables SELECT * FROM own.iceberg_tables");
      return table.location();
    }
  }

  private Invocation deice(String... words) {
    return Invocation.of(
        Stream.concat(
                Stream.of(words),
                Stream.of(
                    "--catalog=jdbc:sqlite:" + folder.resolve("lake.db"),
                    "--state-dir=" + folder.resolve("state")))
            .toArray(String[]::new));
  }

  private Invocation probe(String... options) {
    return deice(
        ArrayUtils.insert(
            0, options, "probe", "*.*", "--keep-metadata=1", "--maintenance-due=100d"));
  }

  @Test
  void probePrintsARowForEachTableWorstFirstAndCountsByHealth() {
    Invocation probe = probe();

    assertThat(probe.status()).isZero();
    assertThat(probe.words().lines().limit(5).toList())
        .zipSatisfy(
            List.of(
                "Table Health Snapshots Stored Waste Cost a month Findings",
                "logs.c_lost damaged 4 \\S+ kB \\S+ kB under \\$0.01 TABLE_DAMAGED",
                "logs.b_bloated warning 4 20.\\d MB \\S+ kB under \\$0.01 METADATA_BLOAT",
                "logs.a_fine ok 4 \\S+ kB \\S+ kB under \\$0.01",
                "Total 12 20.\\d MB \\S+ kB under \\$0.01"),
            (row, pattern) -> assertThat(row).matches(pattern));
    assertThat(probe.out())
        .contains(lost.getFileName().toString(), "--details")
        .doesNotContain("Last commit")
        .endsWith("3 tables: 1 damaged, 1 warning, 1 ok\n");
    assertThat(probe("--details").out())
        .containsSubsequence(
            "logs.a_fine: ok\n",
            "Last commit",
            "logs.b_bloated: warning\n",
            "logs.c_lost: damaged\n",
            "3 tables: 1 damaged, 1 warning, 1 ok\n");
  }

  @Test
  void aCommandThatCannotSeeDamageCallsNoTableOk() {
    assertThat(probe("--no-listing").words())
        .startsWith("Table Health Snapshots Findings\n")
        .contains("logs.c_lost no warnings", "damage would not show");
    assertThat(deice("doctor", "*.*").out()).endsWith("3 tables: 3 ready\n");
    assertThat(deice("history", "logs.c_lost").out()).startsWith("logs.c_lost: history\n");
  }

  @Test
  void theJsonHasASummaryAndEachTablesLocationAndSeverity() {
    Instant start = Instant.now().minusMillis(1);
    JsonNode report = probe("--json").document();

    List<JsonNode> tables = report.get("tables").valueStream().toList();
    assertThat(tables).extracting(table -> table.get("status").asText()).containsOnly("ok");
    assertThat(tables)
        .extracting(table -> table.get("severity").textValue())
        .containsExactly(null, "warning", "critical");
    assertThat(report.at("/tables/0/location").asText()).isEqualTo(folder + "/a_fine/requests");
    assertThat(Instant.parse(report.get("generatedAt").asText())).isBetween(start, Instant.now());
    assertThat(report.get("version").asText()).matches("unpackaged|\\d+\\.\\d+\\.\\d+");
    JsonNode summary = report.get("summary");
    assertThat(summary.get("storedBytes").asLong()).isEqualTo(sum(tables, "/storage/total/bytes"));
    assertThat(summary.get("wasteBytes").asLong())
        .isPositive()
        .isEqualTo(sum(tables, "/wasteBytes"))
        .isEqualTo(sum(tables, "/metadata/superseded/bytes"));
    assertThat(summary.get("dollarsPerMonth").asDouble()).isEqualTo(0.0004);
    assertThat(summary.get("health").toString())
        .containsSubsequence("\"warning\":1,\"critical\":1", "logs.c_lost", "logs.b_bloated");
    assertThat(probe("--no-listing", "--json").document().get("summary").toString())
        .contains("\"storedBytes\":null,\"dollarsPerMonth\":null,\"wasteBytes\":null");
  }

  private static long sum(List<JsonNode> tables, String figure) {
    return tables.stream().mapToLong(table -> table.at("/health" + figure).asLong()).sum();
  }

  @Test
  void aScheduledProbeCallsNoTableOkOnAnEarlierListing() {
    assertThat(deice("probe", "*.*", "--scheduled", "--maintenance-due=90d").words())
        .endsWith("2 ok\n");

    assertThat(deice("probe", "*.*", "--scheduled", "--maintenance-due=90d").words())
        .contains("logs.a_fine no warnings", "reused an earlier listing for 2 tables")
        .doesNotContain(" ok");
  }

  @Test
  void verifyPlanAndRunShowTheirOwnFiguresAndTheCauseOfAFailure() {
    Invocation verify = deice("verify", "*.*");
    assertThat(verify.status()).isOne();
    assertThat(verify.words()).contains("logs.c_lost damaged", lost.getFileName().toString());

    assertThat(deice("plan", "*.*").words())
        .contains("Snapshots to expire To delete", "nothing was changed")
        .containsPattern("logs.b_bloated warning 20.\\d MB under \\$0.01 1 20.0 MB METADATA_BLOAT");

    Invocation run = deice("run", "*.*");
    assertThat(run.status()).isOne();
    assertThat(run.words())
        .containsPattern("logs.b_bloated done \\S+ kB under \\$0.01 1 20.0 MB\n")
        .doesNotContain("METADATA_BLOAT", "versioned")
        .endsWith("3 tables: 1 damaged, 2 done\n");
  }
}
