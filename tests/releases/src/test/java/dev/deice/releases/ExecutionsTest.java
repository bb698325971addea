package dev.deice.releases;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The stack is upgraded at each moment of a release's executions, and they end as they did. */
class ExecutionsTest {
  private static final String RELEASES = "dev.deice.releases.Release#all";

  static Stream<Arguments> classifying() {
    return moments(moment -> moment.has("answer"));
  }

  static Stream<Arguments> working() {
    return moments(
        moment ->
            !moment.has("answer")
                || moment.at("/input/job/outcome/kind").asText().equals("QueryRunning"));
  }

  private static Stream<Arguments> moments(Predicate<JsonNode> wanted) {
    return Release.all().stream()
        .flatMap(release -> release.recordings().stream())
        .flatMap(
            recording ->
                IntStream.range(0, recording.moments())
                    .filter(number -> wanted.test(recording.moment(number)))
                    .mapToObj(number -> Arguments.of(recording, number)));
  }

  @ParameterizedTest(name = "{0} from moment {1}")
  @MethodSource("working")
  void goesOnToTheSameEnd(Recording recording, int moment) throws IOException {
    Release release = recording.release();
    Recording.Replay replay = moment == 0 ? recording.fromTheStart() : recording.resume(moment);
    Set<String> found = replay.found();
    Set<String> spared = among(found, Set.copyOf(release.lines("kept.txt")));
    Ending then = JsonDocuments.MAPPER.treeToValue(recording.json().get("ending"), Ending.class);

    JsonNode output = replay.output();

    Ending now = Ending.of(replay.account(), output);
    String where = "%s from moment %d, which gave %.600s".formatted(recording, moment, output);
    Map<String, String> figures = new HashMap<>(then.figures());
    figures.keySet().removeIf(name -> name.endsWith("deletedFiles") && !spared.isEmpty());
    // What a schedule remembers holds for one release, so the next one opens every table once.
    figures.keySet().removeIf(name -> name.endsWith("/idle") && moment == 0);
    assertThat(now.figures()).as(where).containsAllEntriesOf(figures);
    assertThat(now.rows()).as(where).isNotEmpty().isEqualTo(then.rows());
    assertThat(now.files()).as(where).containsAll(spared);
    assertThat(without(among(found, now.files()), spared))
        .as(where)
        .containsExactlyInAnyOrderElementsOf(among(found, then.files()));
    assertThat(now.audited())
        .as(where)
        .containsExactlyInAnyOrderElementsOf(without(then.audited(), spared));
    assertSameOf(found, now.live(), then.live(), where);
    assertSameOf(found, now.snapshots(), then.snapshots(), where);
    assertThat(now.retention()).as(where).isEqualTo(then.retention());
    assertThat(now.statements()).as(where).isEqualTo(then.statements());
    List<String> codes = release.lines("offers/codes.txt");
    assertThat(now.told())
        .as(where)
        .containsAll(then.told())
        .filteredOn(codes::contains)
        .isSubsetOf(then.told());
  }

  private static void assertSameOf(
      Set<String> found, Set<String> now, Set<String> then, String where) {
    assertThat(now).as(where).hasSameSizeAs(then);
    assertThat(among(found, now)).as(where).isEqualTo(among(found, then));
  }

  /** Classifying reads a whole state and writes it again, so a value that it drops is lost. */
  @ParameterizedTest(name = "{0} at moment {1}")
  @MethodSource("classifying")
  void aStateIsReadWholeAndGetsTheSameVerdict(Recording recording, int moment) {
    JsonNode then = recording.moment(moment);
    JsonNode now =
        recording
            .upgradedAt(moment)
            .product
            .invoke("ClassifyResult", Map.of("action", "classify", "state", then.get("input")));
    Set<String> values = JsonDocuments.values("", then.get("answer"));
    values.removeIf(value -> value.matches("/job/decision/(waitSeconds|\\S*message) .*"));

    OffersTest.assertKept(
        recording + " at moment " + moment, values, JsonDocuments.values("", now));
  }

  @ParameterizedTest
  @MethodSource(RELEASES)
  void aCommitSoonAfterOneThatStartedAProbeStartsNone(Release release) {
    Account account = release.recording("batch-after-a-commit").upgradedAt(0);
    Table table = account.catalog.load();
    table.newFastAppend().appendFile(Rows.write(table, List.of(Rows.row(30)))).commit();

    assertThat(account.product.probesAfterACommit()).isFalse();
    account.bucket.pass(Duration.ofMinutes(20));
    assertThat(account.product.probesAfterACommit()).isTrue();
  }

  private static Set<String> among(Set<String> found, Set<String> files) {
    Set<String> both = new HashSet<>(files);
    both.retainAll(found);
    return both;
  }

  private static Set<String> without(Set<String> files, Set<String> others) {
    Set<String> rest = new HashSet<>(files);
    rest.removeAll(others);
    return rest;
  }
}
