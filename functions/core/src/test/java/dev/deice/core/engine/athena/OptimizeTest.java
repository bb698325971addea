package dev.deice.core.engine.athena;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deice.core.fixture.RowTable;
import dev.deice.core.fixture.RunResult;
import dev.deice.core.fixture.WarehouseTestBase;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptimizeTest extends WarehouseTestBase {
  private static final String MORE =
      "ICEBERG_OPTIMIZE_MORE_RUNS_NEEDED: Processed 100 partitions in this round";
  private static final String OPTIMIZE = "OPTIMIZE `t` REWRITE DATA USING BIN_PACK";

  private final ScriptedAthena athena = new ScriptedAthena(() -> table);

  @BeforeEach
  void useAthena() {
    warehouse.use(athena);
  }

  /** What one run of OPTIMIZE leaves: a snapshot that replaces files with as many rows. */
  private Runnable rewriteOf(DataFile file) {
    table.append(file);
    return () -> table.load().newRewrite().deleteFile(file).addFile(table.write()).commit();
  }

  @Test
  void loopsWhileAskedAndThenVacuumsWithItsOwnProperties() {
    athena.thenFail(MORE, rewriteOf(table.write()));
    athena.thenSucceed(rewriteOf(table.write()));
    athena.thenSucceed(() -> {});

    RunResult result = table.run("engine", "athena", "steps", "compact,expire,sweep").ok();

    assertThat(athena.statements).hasSize(4).startsWith(OPTIMIZE, OPTIMIZE).endsWith("VACUUM `t`");
    assertThat(athena.statements.get(2)).startsWith("ALTER TABLE");
    assertThat(result.compaction().commits()).isEqualTo(2);
    assertThat(result.compaction().rewritten().files()).isEqualTo(2);
    assertThat(result.compaction().liveAfter().dataFiles()).isEqualTo(2);
    assertThat(result.report().steps().get(0).millis()).isEqualTo(2000);
  }

  @Test
  void aRequestForMoreRunsWithNoCommitIsNotPaidForAgain() {
    table.append();
    athena.thenFail(MORE, () -> {});

    table
        .run("engine", "athena", "steps", "compact")
        .failed(ErrorCode.ATHENA_UNKNOWN_FAILURE, "committed nothing");
    assertThat(athena.statements).containsExactly(OPTIMIZE);
  }

  @Test
  void aLostCommitIsTriedAgain() {
    athena.thenFail("ICEBERG_COMMIT_ERROR: Failed to commit", () -> {});
    athena.thenSucceed(rewriteOf(table.write()));

    assertThat(table.run("engine", "athena", "steps", "compact").ok().compaction().commits())
        .isEqualTo(1);
  }

  @Test
  void timestampsAreRefusedUnlessThePolicyAcceptsMilliseconds() {
    var nested =
        Types.StructType.of(Types.NestedField.optional(9, "at", Types.TimestampType.withZone()));
    table.load().updateSchema().addColumn("seen", nested).commit();

    table
        .run("engine", "athena", "steps", "compact")
        .failed(ErrorCode.ATHENA_REFUSED, "seen.at", "acceptMilliseconds")
        .changedNothing();
    assertThat(athena.statements).isEmpty();

    athena.thenSucceed(() -> {});
    table.run("engine", "athena", "steps", "compact", "acceptMilliseconds", "true").ok();
    assertThat(athena.statements).containsExactly(OPTIMIZE);
  }

  @Test
  void onlyAPredicateOnPartitionColumnsJoinsTheStatement() {
    RowTable people = RowTable.peopleByCity(warehouse);
    people
        .run("engine", "athena", "where", "id = 1")
        .failed(ErrorCode.ATHENA_REFUSED, "id is not one");
    people
        .run("engine", "athena", "where", "city = 'a'; DROP TABLE people")
        .failed(ErrorCode.INVALID_POLICY);
    assertThat(athena.statements).isEmpty();

    athena.thenSucceed(() -> {});
    people.run("engine", "athena", "where", "city = 'l''Aquila'").ok();
    assertThat(athena.statements)
        .containsExactly("OPTIMIZE `people` REWRITE DATA USING BIN_PACK WHERE city = 'l''Aquila'");
  }

  @Test
  void aSortedTableIsNotBinPackedUnaskedAndAPlanSendsNothing() {
    table.load().replaceSortOrder().asc("id").commit();

    table
        .run("engine", "athena", "steps", "compact")
        .failed(ErrorCode.ATHENA_REFUSED, "sort order");
    table
        .run("engine", "athena", "steps", "compact", "strategy", "binpack", "dryRun", "true")
        .ok()
        .found(Finding.Code.NOT_CHECKED, "OPTIMIZE")
        .changedNothing();
    assertThat(athena.statements).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "compact, strategy, zorder, bin-pack",
    "compact, branch, audit, only on the main branch",
    "compact, maxCompactSize, 1GB, maxCompactSize"
  })
  void whatAthenaCannotDoIsRefusedBeforeAnyTable(
      String step, String key, String value, String message) {
    assertThatThrownBy(() -> warehouse.request("t", "engine", "athena", "steps", step, key, value))
        .hasMessageContainingAll(message, "native engine");
  }
}
