package wayhold.plugin;

import java.io.IOException;
import java.nio.file.Path;

/** The gateway that the settings name. While it cannot be reached, they are read again: its line may have changed. */
final class NamedGateway implements Gateway.Location {
    private final Path dataFolder;
    private volatile Address address;

    NamedGateway(Address address, Path dataFolder) {
        this.address = address;
        this.dataFolder = dataFolder;
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public void lookAgain() {
        try {
            Address named = Settings.read(dataFolder).gateway();
            address = named == null ? address : named;
        } catch (IOException | IllegalArgumentException halfEdited) {
            // The next start says what is wrong with them.
        }
    }
}
