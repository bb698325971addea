package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.cli.demo.DemoTable;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.runtime.text.GzipJson;
import dev.deice.core.runtime.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandsTest {
  @TempDir Path folder;
  @AutoClose DemoTable table;

  /** Ten commits 4.2 days apart, so that 14 days keep five. */
  @BeforeEach
  void writeTable() throws IOException {
    folder = folder.toRealPath();
    table = DemoTable.write(folder, 10, Instant.now(), ProgressListener.SILENT);
  }

  @Test
  void probeCountsWhatIsStored() throws IOException {
    JsonNode report = deice("probe", "--json", "--warehouse=unused").table();
    assertThat(report.get("status").asText()).isEqualTo("ok");
    assertThat(report.at("/before/snapshots").asInt()).isEqualTo(10);
    assertThat(report.at("/before/dataFiles").asInt()).isEqualTo(10);
    assertThat(report.at("/before/metadataFiles").asInt()).isEqualTo(files("metadata").size());
    assertThat(deice("probe").words()).contains("Snapshots 10\n", "Data files stored 10\n");
    assertThat(deice("probe", "--no-listing").words())
        .contains("Snapshots 10\n")
        .doesNotContain("Data files");
  }

  @Test
  void probeShowsHealthAndReportWritesIt() throws IOException {
    assertThat(deice("probe", "--reclaimable").words())
        .contains(
            "Due to expire 5 snapshots, 5 of them overdue", "2,000 rows", "Orphans 0 B in 0 files");
    Path page = folder.resolve("page.html");

    Invocation report = deice("report", "--out", page.toString(), "--snapshots-warning=5");

    assertThat(report.status()).isZero();
    assertThat(report.out().lines())
        .containsExactly(
            "logs.requests: warning SNAPSHOTS_OVERDUE, warning MAINTENANCE_OVERDUE",
            "Wrote " + page);
    String packed =
        StringUtils.substringBetween(Files.readString(page), "application/gzip\">", "<");
    assertThat(GzipJson.readIfValid(Base64.getDecoder().decode(packed), JsonNode.class))
        .get()
        .asString()
        .contains("5 of 10 snapshots should have expired");
  }

  @Test
  void failOnLooksAtSeverity() throws IOException {
    assertThat(deice("probe", "--fail-on", "warning", "--retain=100d").status()).isZero();
    stray("metadata/left-over.avro", 20_000_000);
    assertThat(deice("probe").status()).isZero();
    assertThat(deice("probe", "--fail-on", "critical").status()).isZero();
    Invocation probe = deice("probe", "--fail-on", "Warning");
    assertThat(probe.status()).isEqualTo(4);
    assertThat(probe.out()).contains("warning METADATA_BLOAT: 20.", "Run deice daily");
    assertThat(deice("probe", "logs.absent", "--fail-on", "warning").status()).isEqualTo(1);
    assertThat(deice("run").out())
        .contains("METADATA_BLOAT is repaired.")
        .doesNotContain("warning");
  }

  @Test
  void aRunJudgesBloatByThePolicysThresholds() throws IOException {
    stray("metadata/left-over.avro", 20_000_000);
    assertThat(deice("plan").out()).contains("METADATA_BLOAT");
    assertThat(deice("plan", "--metadata-warning", "30MB").out()).doesNotContain("METADATA_BLOAT");
    assertThat(deice("run", "--metadata-warning", "1kB").out())
        .contains("warning METADATA_BLOAT")
        .doesNotContain("is repaired", "METADATA_BLOAT: 20.");
  }

  @Test
  void planShowsEachValueWithItsSourceAndChangesNothing() throws IOException {
    Set<Path> before = files("");
    Path policy = Files.writeString(folder.resolve("p.yaml"), "retain: 30d\nkeepSnapshots: 2");
    Invocation plan = deice("plan", "--policy", policy.toString(), "--retain", "5 days");
    assertThat(plan.status()).isZero();
    assertThat(plan.words())
        .contains(
            "nothing was changed",
            "retain 5d flag",
            "keepSnapshots 2 policy file",
            "orphanAge 3d default",
            "expire native 7 ");
    assertThat(files("")).isEqualTo(before);
    assertThat(folder.resolve("state/audit")).doesNotExist();
  }

  @Test
  void aBooleanFlagAloneMeansTrue() {
    assertThat(deice("plan", "--steps=compact", "--rewrite-all", "--accept-milliseconds").words())
        .contains("rewriteAll true flag", "acceptMilliseconds true flag");
    assertThat(
            deice(
                    "plan",
                    "--steps=compact",
                    "--rewrite-all",
                    "false",
                    "--accept-milliseconds=false")
                .words())
        .contains("rewriteAll false flag", "acceptMilliseconds false flag");
    assertThat(deice("plan", "--steps=compact").words()).contains("rewriteAll false default");
  }

  @Test
  void runDeletesWhatPlanListed() throws IOException {
    Path orphan = stray("data/orphan.parquet", 10);
    Set<Path> gone = new HashSet<>(files(""));
    Set<Path> planned = audited(deice("plan", "--audit", "--json").table());
    JsonNode run = deice("run", "--json").table();
    gone.removeAll(files(""));
    assertThat(gone).hasSize(6).contains(orphan).isEqualTo(planned).isEqualTo(audited(run));
    assertThat(run.at("/after/snapshots").asInt()).isEqualTo(5);
    assertThat(table.readBack()).isEqualTo(new DemoTable.RowsRead(2000, 1200));
  }

  @Test
  void runShowsBeforeAndAfter() {
    Invocation run = deice("run");
    assertThat(run.status()).isZero();
    assertThat(run.err()).isEmpty();
    assertThat(run.words())
        .contains("Before After", "Snapshots 10 5", "expire native 1 5 0", "sweep native 1 0 5")
        .contains("Each file is listed in " + folder.resolve("state/audit"));
  }

  @Test
  void aCompactionShowsLiveFilesBesideStoredOnesAndThenWhyItRests() {
    assertThat(deice("run", "--steps=compact,manifests", "--quiet-period=0s").words())
        .contains("Data files stored 10 11\n", "Live data files 10 1\n", "Live delete files 0 0\n")
        .containsPattern("delete them from [-\\d]{10} \\d\\d:\\d\\d UTC");
    assertThat(deice("run", "--steps=compact,manifests").out())
        .contains("compact: nothing rewritten. No partition has two files under minFileSize")
        .contains("manifests: nothing rewritten. No merge")
        .doesNotContain("replaced files");
  }

  @Test
  void aRunThatReachesItsLimitIsUnfinished() {
    Invocation run = deice("run", "--round-time=1ms", "--max-rounds=1", "--json");
    assertThat(run.table().get("status").asText()).isEqualTo("unfinished");
    assertThat(run.status()).isEqualTo(3);
  }

  @Test
  void acceptOrphansOverridesTheCircuitBreaker() throws IOException {
    Path orphan = stray("data/orphan.parquet", 1_000_000);
    Invocation stopped = deice("run", "--orphan-floor=0");
    assertThat(stopped.status()).isEqualTo(1);
    assertThat(stopped.out()).contains("TOO_MANY_ORPHANS", "--accept-orphans");
    assertThat(orphan).exists();
    assertThat(deice("run", "--orphan-floor=0", "--accept-orphans").status()).isZero();
    assertThat(orphan).doesNotExist();
  }

  @Test
  void oneTablesFailureStopsNoOther() {
    Invocation probe = Invocation.of("probe", "logs.request", "l*.*", catalog(), "--retain=100d");
    assertThat(probe.status()).isEqualTo(1);
    assertThat(probe.out())
        .containsSubsequence(
            "logs.request    failed",
            "logs.requests   ok",
            "Did you mean 'logs.requests'?",
            "leaves out 1 table",
            "2 tables: 1 failed, 1 ok");
  }

  @Test
  void aWrongCatalogNameIsWrongUsage() {
    Invocation probe = deice("probe", "--catalog-name=other");
    assertThat(probe.status()).isEqualTo(2);
    assertThat(probe.err()).contains("one of: demo");
  }

  @Test
  void athenaIsRefusedOnAJdbcCatalog() {
    Invocation run = deice("run", "--engine=athena");
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out()).contains("ATHENA_REFUSED", "Glue catalog");
  }

  @Test
  void aScheduledRunSkipsAnIdleTableAndAnotherRunStillFindsItsOrphan() throws IOException {
    deice("run", "--retain=60d", "--scheduled");
    Path orphan = stray("data/orphan.parquet", 1);

    Invocation again = deice("run", "--retain=60d", "--scheduled");

    assertThat(again.status()).isZero();
    assertThat(again.words())
        .containsPattern("done \\(skipped: no commit, and nothing is due\\)")
        .containsPattern("Files listed and counted \\S+ \\S+ UTC, .* ago");
    assertThat(orphan).exists();
    assertThat(deice("run", "--retain=60d").out()).doesNotContain("skipped");
    assertThat(orphan).doesNotExist();
  }

  @Test
  void aScheduledProbeRepeatsItsFiguresUntilARun() {
    JsonNode first = deice("probe", "--scheduled", "--json").table();
    JsonNode second = deice("probe", "--scheduled", "--json").table();
    assertThat(first.at("/freshness/skipped").asBoolean()).isFalse();
    assertThat(second.at("/freshness/skipped").asBoolean()).isTrue();
    assertThat(second.get("before")).isEqualTo(first.get("before"));

    deice("run");

    assertThat(deice("probe", "--scheduled").words())
        .contains("Snapshots 5\n")
        .doesNotContain("skipped");
    assertThat(deice("probe", "--scheduled", "--all-partitions").status()).isEqualTo(2);
  }

  @Test
  void concurrencyHasBounds() {
    Invocation run = deice("run", "--concurrency=0");
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("from 1 to 128");
  }

  @Test
  void verifyNamesAMissingFile() throws IOException {
    assertThat(deice("verify").out()).contains("Every file of every retained snapshot exists");
    Path lost = files("data").iterator().next();
    Files.delete(lost);
    Invocation verify = deice("verify");
    assertThat(verify.status()).isEqualTo(1);
    assertThat(verify.out())
        .contains("critical TABLE_DAMAGED")
        .containsOnlyOnce(lost.getFileName().toString())
        .containsOnlyOnce("deice recover")
        .doesNotContain("Every file");
  }

  @Test
  void doctorShowsEachCheck() throws IOException {
    Set<Path> before = files("");
    Files.writeString(folder.resolve("state"), "a file where the folder should be");
    Invocation doctor = deice("doctor");
    assertThat(doctor.status()).isEqualTo(1);
    assertThat(doctor.words()).contains("ok commit to the catalog", "FAILED write the audit trail");
    assertThat(doctor.out()).contains("See 'deice explain STORAGE_ERROR'");
    assertThat(files("")).isEqualTo(before);
  }

  @Test
  void theDemoNoticesWrongRows() throws IOException {
    List<Path> data = List.copyOf(files("data"));
    Files.copy(data.get(0), data.get(1), StandardCopyOption.REPLACE_EXISTING);
    assertThatThrownBy(table::readBack).isInstanceOf(RuntimeException.class);
  }

  private String catalog() {
    return "--catalog=" + table.catalogUrl();
  }

  private Invocation deice(String command, String... options) {
    List<String> words =
        new ArrayList<>(
            List.of(command, DemoTable.NAME, catalog(), "--state-dir=" + folder.resolve("state")));
    words.addAll(List.of(options));
    return Invocation.of(words.toArray(String[]::new));
  }

  private Path stray(String name, int bytes) throws IOException {
    Path file = Files.write(table.location().resolve(name), new byte[bytes]);
    return Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(9))));
  }

  private Set<Path> files(String under) throws IOException {
    try (Stream<Path> paths = Files.walk(table.location().resolve(under))) {
      return paths.filter(Files::isRegularFile).collect(Collectors.toSet());
    }
  }

  private Set<Path> audited(JsonNode report) throws IOException {
    Set<Path> listed = new HashSet<>();
    for (Path file : files(report.at("/run/auditTrail").asText())) {
      for (String line : Files.readAllLines(file)) {
        listed.add(Path.of(Json.MAPPER.readTree(line).get("location").asText()));
      }
    }
    return listed;
  }
}
