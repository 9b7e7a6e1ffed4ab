package com.hypixel.hytale.server.core.inventory.transaction;

public class ItemStackSlotTransaction {}
