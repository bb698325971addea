package dev.deice.core.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import dev.deice.core.job.Order;
import dev.deice.core.lake.LakeTest;
import dev.deice.core.policy.Settings;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableHistoryTest extends LakeTest {
  private static final TableName NAME = TableName.parse("db.t");

  private TableHistory history() {
    return new TableHistory(lake.services().state(), NAME);
  }

  @ParameterizedTest
  @CsvSource({"compact,false", "manifests,false", "sweep,false", "expire sweep,true"})
  void stepsChosenForOneRunAreMaintenanceOnlyIfTheyExpire(String steps, boolean counts) {
    assertThat(lake.run("t", "steps", steps).error()).isNull();

    assertThat(history().lastMaintenanceMillis().isPresent()).isEqualTo(counts);
    assertThat(history().upkeep().runs()).as("any run may upset a writer").hasSize(1);
  }

  @Test
  void thePolicysOwnStepsAlwaysAre() {
    Settings policy = Settings.of(Map.of("steps", "compact"));
    var order =
        new Order(
            "run",
            NAME,
            Settings.NONE,
            policy,
            false,
            false,
            true,
            lake.services().clock().millis(),
            List.of());

    assertThat(new LocalRun(lake.services()).run(order).error()).isNull();

    assertThat(history().lastMaintenanceMillis()).isPresent();
  }
}
