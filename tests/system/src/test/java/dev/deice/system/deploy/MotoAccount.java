package dev.deice.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.Account;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Moto;
import dev.deice.harness.Tools;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** moto with the bucket {@code my-code}. Its stacks keep their parameters, and create nothing. */
final class MotoAccount implements AutoCloseable {
  private final Moto moto = Moto.start();

  MotoAccount() {
    aws("s3 mb s3://my-code");
  }

  /** A script that finds the programs of the slow tests, and sends all its AWS calls here. */
  Command shell(String script) {
    return Command.of("sh", "-ec", script)
        .environment(
            Map.of("PATH", Tools.slowEnvironment().resolve("bin") + ":" + System.getenv("PATH")))
        .environment(Account.environment(moto.endpoint(), moto.endpoint()));
  }

  private String aws(String arguments) {
    return shell("aws " + arguments).run().orThrow().out();
  }

  /** The {@code bucket/key} of each stored file. */
  List<String> files() {
    return JsonTrees.parse(aws("s3api list-objects-v2 --bucket my-code"))
        .findValuesAsText("Key")
        .stream()
        .map(key -> "my-code/" + key)
        .toList();
  }

  /** Returns the parameters of the stack {@code deice}, with which the release must deploy. */
  Map<String, String> assertDeployed(Path release) {
    JsonNode stack = JsonTrees.parse(aws("cloudformation describe-stacks --stack-name deice"));
    Map<String, String> parameters = new HashMap<>();
    for (JsonNode parameter : stack.at("/Stacks/0/Parameters")) {
      parameters.put(
          parameter.get("ParameterKey").asText(), parameter.get("ParameterValue").asText());
    }
    assertThat(files()).containsAll(Releases.locations(Releases.resolve(release, parameters)));
    return parameters;
  }

  @Override
  public void close() {
    moto.close();
  }
}
