package com.hypixel.hytale.server.core.event.events.player;

import java.util.UUID;

/** Its {@code setReason}, {@code getReferralData} and {@code getPacketHandler} are called by reflection. */
public class PlayerSetupConnectEvent {
    public native UUID getUuid();
    public native void setCancelled(boolean cancelled);
}
