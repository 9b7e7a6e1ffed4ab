package standin;

import com.hypixel.hytale.server.core.io.PacketHandler;
import java.util.UUID;

/** What the setup event has in every build. */
public abstract class Arrival {
    Connection connection;
    boolean cancelled;
    protected String reason;

    public UUID getUuid() {
        return connection.uuid;
    }

    public PacketHandler getPacketHandler() {
        return new PacketHandler(connection);
    }

    public byte[] getReferralData() {
        return connection.referralData;
    }

    public void setCancelled(boolean cancelled) {
        this.cancelled = cancelled;
    }
}
