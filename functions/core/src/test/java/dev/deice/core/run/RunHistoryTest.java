package dev.deice.core.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import dev.deice.core.fixture.WarehouseTestBase;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.run.request.TableRequestBuilder;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunHistoryTest extends WarehouseTestBase {
  private static final TableName NAME = TableName.parse("db.t");

  private RunHistory history() {
    return new RunHistory(warehouse.services().state(), NAME);
  }

  @ParameterizedTest
  @CsvSource({"compact,false", "manifests,false", "sweep,false", "expire sweep,true"})
  void stepsChosenForOneRunAreMaintenanceOnlyIfTheyExpire(String steps, boolean counts) {
    assertThat(warehouse.run("t", "steps", steps).error()).isNull();

    assertThat(history().lastMaintenanceMillis().isPresent()).isEqualTo(counts);
    assertThat(history().history().runs()).as("any run may upset a writer").hasSize(1);
  }

  @Test
  void thePolicysOwnStepsAlwaysAre() {
    PolicySettings policy = PolicySettings.of(Map.of("steps", "compact"));
    var request =
        TableRequestBuilder.builder()
            .runId("run")
            .table(NAME)
            .overrides(PolicySettings.NONE)
            .configured(policy)
            .audit(true)
            .startedAtMillis(warehouse.services().clock().millis())
            .slips(List.of())
            .namedAlone(true)
            .build();

    assertThat(new LocalRun(warehouse.services()).run(request).error()).isNull();

    assertThat(history().lastMaintenanceMillis()).isPresent();
  }
}
