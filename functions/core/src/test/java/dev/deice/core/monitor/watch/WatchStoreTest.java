package dev.deice.core.monitor.watch;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.monitor.alert.Alert.Level;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.run.request.TableRequestBuilder;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.StateFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchStoreTest {
  private static final Finding BLOAT =
      Finding.critical(Finding.Code.METADATA_BLOAT, "Bloated.", "Run.");
  private static final TableName TABLE = TableName.parse("db.t");

  @TempDir Path folder;
  private Instant now = Instant.parse("2026-03-01T03:00:00Z");
  private Map<String, String> policy = Map.of();

  @BeforeEach
  void makeFolder() throws IOException {
    Files.createDirectory(folder.resolve("watch"));
  }

  @Test
  void aRepairStartsOnceAndEscalatesIfItDoesNotHelp() {
    TableRequest repair = requireNonNull(probe(BLOAT).repair());
    assertThat(repair.overrides().values()).isEqualTo(Map.of("steps", "expire,sweep"));

    ProbeAssessment meanwhile = probe(BLOAT);
    assertThat(meanwhile.repair()).isNull();
    assertThat(meanwhile.news()).isEmpty();
    assertThat(meanwhile.alerts().get(0).repair()).contains(repair.runId(), "at work");

    watchStore().noteEnd(repair, RunStatus.OK);
    assertThat(probe(BLOAT).news()).extracting(Alert::level).containsExactly(Level.ESCALATED);

    pass(Duration.ofDays(30));
    ProbeAssessment later = probe(BLOAT);
    assertThat(later.isEscalated()).isTrue();
    assertThat(later.repair()).isNull();
    assertThat(later.news()).isEmpty();
  }

  @Test
  void aFindingThatComesBackWaitsForTheCooldown() {
    watchStore().noteEnd(requireNonNull(probe(BLOAT).repair()), RunStatus.OK);
    assertThat(probe().alerts()).isEmpty();

    ProbeAssessment back = probe(BLOAT);
    assertThat(back.repair()).isNull();
    assertThat(back.news().get(0).repair()).contains("too recent", "2026-03-01T09:01:00Z");

    pass(Duration.ofHours(6));
    ProbeAssessment cooled = probe(BLOAT);
    assertThat(cooled.repair()).isNotNull();
    assertThat(cooled.news()).as("a repair is always told").hasSize(1);
  }

  @Test
  void aProbeThatBeganBeforeTheRepairEndedDoesNotEscalate() {
    TableRequest repair = requireNonNull(probe(BLOAT).repair());
    TableRequest early = request();
    pass(Duration.ofMinutes(5));
    watchStore().noteEnd(repair, RunStatus.OK);

    assertThat(watchStore().assess(early, report(BLOAT), true).isEscalated()).isFalse();
  }

  @Test
  void aRepairThatNeverReportsEscalatesAtItsDeadlineAndOneThatWasSkippedIsTriedAgain() {
    TableRequest repair = requireNonNull(probe(BLOAT).repair());
    pass(Duration.ofHours(12));
    assertThat(probe(BLOAT).isEscalated()).isTrue();

    watchStore().noteEnd(repair, RunStatus.SKIPPED);
    assertThat(probe(BLOAT).repair()).isNotNull();
  }

  @Test
  void aProbeThatCannotReadTheTableForgetsNothing() {
    watchStore().noteEnd(requireNonNull(probe(BLOAT).repair()), RunStatus.OK);
    pass(Duration.ofDays(1));
    watchStore()
        .assess(
            request(), TableReport.failed(TABLE, new Problem(ErrorCode.THROTTLED, "Busy.")), true);

    assertThat(probe(BLOAT).isEscalated()).isTrue();
  }

  @Test
  void ofProbesAtOnceOnlyOneRepairsAndARetryOfThatOneStillDoes() {
    List<TableRequest> requests = Stream.generate(this::request).limit(8).toList();
    List<TableRequest> winners =
        requests.parallelStream()
            .filter(request -> watchStore().assess(request, report(BLOAT), true).repair() != null)
            .toList();

    assertThat(winners).hasSize(1);
    assertThat(watchStore().assess(winners.get(0), report(BLOAT), true).repair()).isNotNull();
  }

  @ParameterizedTest
  @CsvSource({"repair, false, repair is off", "steps, sweep, the policy's steps are sweep"})
  void thePolicyCanForbidIt(String key, String value, String reason) {
    policy = Map.of(key, value);
    ProbeAssessment assessment = probe(BLOAT);

    assertThat(assessment.repair()).isNull();
    assertThat(assessment.news().get(0).repair()).contains(reason);
  }

  @ParameterizedTest
  @CsvSource({"native, sweep", "athena, 'expire,sweep'"})
  void itTakesJustTheStepsThatCure(String engine, String steps) {
    policy = Map.of("engine", engine, "steps", "compact,expire,sweep");
    ProbeAssessment assessment =
        probe(
            Finding.critical(Finding.Code.ORPHAN_FILES, "", ""),
            Finding.warning(Finding.Code.SMALL_FILES, "", ""),
            Finding.critical(Finding.Code.WRITER_STOPPED, "", ""));

    assertThat(requireNonNull(assessment.repair()).overrides().values())
        .containsEntry("steps", steps);
  }

  @Test
  void newsIsToldOnceItHasBeenSentAndAgainOnlyIfItWorsensOrReturns() {
    policy = Map.of("repair", "false");
    Finding warning = Finding.warning(BLOAT.code(), "", "");
    assertThat(watchStore().assess(request(), report(warning), true).news())
        .as("never sent")
        .hasSize(1);

    assertThat(
            Stream.of(warning, warning, BLOAT, warning, BLOAT)
                .map(finding -> probe(finding).news().size()))
        .containsExactly(1, 0, 1, 0, 1);
    probe();
    assertThat(probe(warning).news()).hasSize(1);
  }

  private ProbeAssessment probe(Finding... findings) {
    pass(Duration.ofMinutes(1));
    ProbeAssessment assessment = watchStore().assess(request(), report(findings), true);
    watchStore().markReported(assessment);
    return assessment;
  }

  private void pass(Duration time) {
    now = now.plus(time);
  }

  private TableRequest request() {
    return TableRequestBuilder.builder()
        .runId(UUID.randomUUID().toString())
        .table(TABLE)
        .overrides(PolicySettings.NONE)
        .configured(PolicySettings.of(policy))
        .audit(true)
        .startedAtMillis(now.toEpochMilli())
        .slips(List.of())
        .namedAlone(true)
        .build();
  }

  private static TableReport report(Finding... findings) {
    return TableReport.readOnly(TABLE, null, List.of(findings), null, null);
  }

  private WatchStore watchStore() {
    return new WatchStore(
        new StateFolder(new LocalStorage(), folder.toString()), Clock.fixed(now, ZoneOffset.UTC));
  }
}
